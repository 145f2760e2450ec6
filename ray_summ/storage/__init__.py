"""Local and S3 folders, input formats and the output layout."""
