"""What scoring, reports and data checks share between the jobs."""
