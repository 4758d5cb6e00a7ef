"""X-Gear: a backbone that fills in a template."""
