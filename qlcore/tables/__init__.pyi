from .groups import get_default_groups as get_default_groups
from .reading import read_table as read_table
from .schema import compute_row_warnings as compute_row_warnings
from .schema import create_empty_frame as create_empty_frame
from .schema import extract_schema as extract_schema
from .table import Table as Table
