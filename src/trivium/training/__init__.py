"""The one training loop. A job hands it examples, a loss and a dev scorer."""
