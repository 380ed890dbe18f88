"""The tools that agents may hold. Import from the modules: the crew loader needs only names."""
