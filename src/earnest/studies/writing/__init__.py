"""Does a badge buy cheaper writing?"""

from earnest.studies.writing.analysis import badge_writing, compare_writing
from earnest.studies.writing.result import WritingResult

__all__ = ["WritingResult", "badge_writing", "compare_writing"]
