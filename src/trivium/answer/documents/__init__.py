"""Files and folders to put questions to: reading them, and finding the passages that matter."""
