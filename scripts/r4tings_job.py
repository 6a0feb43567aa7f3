"""The `r4tings` command as a Spark application: spark-submit scripts/r4tings_job.py fit ..."""

from r4tings_recommender.cli import main

if __name__ == "__main__":
    main()
