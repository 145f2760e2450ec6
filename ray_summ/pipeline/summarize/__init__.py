"""The summarize and evaluate jobs. Start at job.py.

A *piece* is a range of one input file. A *shard* is the unit of work: some pieces, or a bucket of
groups. A *part* is a shard's output, and becomes one part-*.parquet file.

    spec          the method, columns and output, as sent to every worker
    preflight     lists the input and the output, before anything is written
    shards        plans the shards; groups does so for --group-column
    shard_runner  reuses the parts that earlier runs finished, and runs the other shards
    engine        chooses between this process and Ray's actors (on_ray)
    worker        turns one shard into one part (parts)
    unreadable    keeps the published rows of input files that cannot be read
    thresholds    --max-loss and --max-failed, with the row counts of changes
    report_files  the reports, which storage/output commits together with the parts
"""
