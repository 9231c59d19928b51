"""Does a badge buy cheaper writing?"""
