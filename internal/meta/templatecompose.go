package meta

// composeBody lays a create-index body over the templates that fit the index's name, of which none can be stored yet.
func (s *State) composeBody(_ string, body []byte) ([]byte, error) { return body, nil }
