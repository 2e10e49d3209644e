"""Whether friends matter, whom to invite, and how large a trial would have to be."""
