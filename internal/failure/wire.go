package failure

import "encoding/json"

// portable is an error on its way to another node.
type portable struct {
	Status       int
	Type, Reason string
	Details      map[string]json.RawMessage `json:",omitempty"`
	Cause, Root  *portable                  `json:",omitempty"`
}

func (e *Error) portable() *portable {
	if e == nil {
		return nil
	}
	p := &portable{e.Status, e.Type, e.Reason, map[string]json.RawMessage{}, e.Cause.portable(), e.Root.portable()}
	for key, value := range e.Details {
		p.Details[key], _ = json.Marshal(value) // one that fails becomes null
	}
	return p
}

func (p *portable) restore() *Error {
	if p == nil {
		return nil
	}
	e := &Error{p.Status, p.Type, p.Reason, map[string]any{}, p.Cause.restore(), p.Root.restore()}
	for key, value := range p.Details {
		e.Details[key] = value
	}
	return e
}

// GobEncode returns the error as another node reads it.
func (e *Error) GobEncode() ([]byte, error) { return json.Marshal(e.portable()) }

// GobDecode reads what [Error.GobEncode] has written. The details stay JSON.
func (e *Error) GobDecode(data []byte) error {
	var p portable
	err := json.Unmarshal(data, &p)
	*e = *p.restore()
	return err
}
