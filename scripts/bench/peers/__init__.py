"""What a data engineer would write instead of using the tap. Each gives the same rows."""
