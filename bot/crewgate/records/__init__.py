"""What crewgate writes down: verdicts, findings, dossiers and changes. No I/O."""
