"""Delta Lake and Iceberg tables. Their libraries say which files and rows are current.

The driver reads a table's log once. Each data file then carries what a worker needs to read it with
the Parquet reader, so that a run sees one snapshot. All bytes come through the job's own stores.
"""
