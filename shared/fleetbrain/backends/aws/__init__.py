"""The cloud home: S3 is the record, OpenSearch the index, and SQS carries writes from one to the other."""
