"""From either scheme's paths to the hits that the user sees."""
