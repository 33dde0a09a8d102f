"""What every other package builds on: settings, the Tool type, errors, safe writes."""
