"""What an agent breaks by accident: DAMAGE, ARTIFACT, MIGRATION and STILL-USED."""
