"""What a person does, one short function each."""
