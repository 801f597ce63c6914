"""From an image to the contours of its objects.

``tracing`` holds the public functions. It passes an image through the other modules:

1. ``decoding`` reads it at full depth and applies its orientation.
2. ``labels`` and ``silhouettes`` segment label images, two-tone images and flat drawings.
3. In a photograph, ``level_sets`` scores the level lines, ``search`` selects one for each object,
   and ``refinement`` traces it at full resolution. To find all objects, ``scans`` first tries
   background subtraction. Both methods use ``shadows``.
4. ``pages`` repeats the segmentation within a contour that is a sheet of paper.
5. For all objects, ``debris`` removes dust and slivers, and ``splitting`` separates touching
   objects along the segments that ``cuts`` proposes.

``masks`` and ``contours`` hold the shared morphology and marching squares. The constants were
chosen on test images unless a comment derives them; ``benchmarks/accuracy/photos.py`` measures a
change.
"""

from qlcore._lazy import create_lazy_import_hooks

# Lazy, so that a process that only lists image files does not import SciPy.
__getattr__, __dir__, __all__ = create_lazy_import_hooks(__name__, __file__)
