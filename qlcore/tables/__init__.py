"""From a CSV file or a workbook to features, labels and their schema.

``delimited`` and ``workbook`` parse the file. ``header`` and ``rows`` find the samples, which
``loading`` returns as ``cells``. ``labels``, ``features`` and ``groups`` assign the columns their
roles. ``conversion`` infers or applies the ``schema``, and ``reading`` joins these steps.
"""

from qlcore._lazy import create_lazy_import_hooks

# Lazy, so that a model that only checks a schema does not import the file parsers.
__getattr__, __dir__, __all__ = create_lazy_import_hooks(__name__, __file__)
