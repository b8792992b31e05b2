name: napari-av
display_name: napari-av
visibility: public
categories: [Segmentation, Measurement, Annotation, IO]
contributions:
  commands:
    - id: napari-av.panel
      title: Label arteries and veins
      python_name: napari_av.gui.widgets.panel:Panel
    - id: napari-av.study
      title: Run a study of fundus photos
      python_name: napari_av.gui.widgets.study:StudyWidget
    - id: napari-av.measure
      title: Measure an artery and vein map
      python_name: napari_av.gui.widgets.measure:MeasureWidget
    - id: napari-av.evaluate
      title: Evaluate an artery and vein method
      python_name: napari_av.gui.widgets.evaluate:EvaluateWidget
    - id: napari-av.reader
      title: Open a fundus photo, result or study
      python_name: napari_av.gui.files:get_reader
    - id: napari-av.write
      title: Save an artery and vein result
      python_name: napari_av.gui.files:write
    - id: napari-av.sample
      title: Open the sample fundus photo
      python_name: napari_av.gui.files:sample
  # As tabs: stacked, they squeeze the panel and push the window off a laptop's screen.
  widgets:
    - { command: napari-av.panel, display_name: Arteries and veins, tabify: true }
    - { command: napari-av.study, display_name: Run a study, tabify: true }
    - { command: napari-av.measure, display_name: Measure labels, tabify: true }
    - { command: napari-av.evaluate, display_name: Evaluate, tabify: true }
  readers:
    - command: napari-av.reader
      accepts_directories: true
      # napari asks about every file that matches, before any reader has seen it. So in place of
      # "*", the last two lines match DICOM's names: those without a suffix, and UIDs.
      filename_patterns:
        ["*.jpg", "*.jpeg", "*.jfif", "*.jpe", "*.png", "*.tif", "*.tiff", "*.bmp", "*.ppm", "*.webp",
         "*.jp2", "*.j2k", "*.dcm", "*.dicom",
         "[!.]", "[!.][!.]", "[!.][!.][!.]", "[!.][!.][!.][!.]", "*[!.][!.][!.][!.][!.]",
         "*[0-9].[0-9]*.[0-9]*.*[0-9]"]
  writers:
    # A suffix of its own keeps this from taking over the saving of other layers.
    - command: napari-av.write
      display_name: result folder
      layer_types: ["labels+", "image*", "shapes*", "points*", "vectors*"]
      filename_extensions: [".av"]
  sample_data:
    - { command: napari-av.sample, key: retina, display_name: Fundus photo }
  menus:
    napari/layers/segment:
      - command: napari-av.panel
    napari/layers/classify:
      - command: napari-av.panel
      - command: napari-av.study
      - command: napari-av.evaluate
    napari/layers/measure:
      - command: napari-av.measure
