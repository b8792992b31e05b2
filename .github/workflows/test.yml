name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  test:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}, ${{ matrix.packages }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", packages: "pyside6 opencv-python-headless==4.10.0.84" }
          - { os: macos-latest, python: "3.13", packages: pyqt6 }
          - { os: windows-latest, python: "3.13", packages: pyqt6 }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Set up a screen with OpenGL
        uses: pyvista/setup-headless-display-action@v4.2
        with:
          qt: true
      - run: python -m pip install ".[cluster,test]" ${{ matrix.packages }}
      - run: python -m pytest -q
