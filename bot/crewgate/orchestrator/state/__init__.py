"""What a run is asked, and what it keeps: its journal, its folder and its branches."""
