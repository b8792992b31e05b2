# Sourced by the other scripts, in the project's folder.

# Make .venv with these extras, unless it has them for this pyproject.toml.
install_package() {
    [ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
    if ! cmp -s pyproject.toml ".venv/installed-$1"; then
        echo "Installing napari-av into .venv, which takes a few minutes once." >&2
        .venv/bin/python -m pip install --quiet --disable-pip-version-check -e ".[$1]"
        cp pyproject.toml ".venv/installed-$1"
    fi
    PATH="$PWD/.venv/bin:$PATH"
}

# On Debian and Ubuntu, add what Qt and OpenGL need, and any further packages named.
install_system_packages() {
    command -v apt-get >/dev/null || return 0
    set -- "$@" libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 libfontconfig1 \
        libxkbcommon-x11-0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 \
        libxcb-render-util0 libxcb-xinerama0 libxcb-cursor0 libxcb-shape0
    if apt-get --simulate --no-upgrade install "$@" 2>&1 | grep -qE '^(Inst|E:)'; then
        echo "Installing system packages: $*" >&2
        sudo=$([ "$(id -u)" = 0 ] || echo sudo)
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-upgrade "$@" >/dev/null
    fi
}
