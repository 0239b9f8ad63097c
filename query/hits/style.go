package hits

// Style says how a response is written. Its zero value is the server's default.
type Style struct {
	// PlainTotal writes the total as a number, which is -1 if it is not tracked. It is rest_total_hits_as_int.
	PlainTotal bool
	// TypedKeys puts the type of an aggregation or a suggester before its name, as in "sterms#tags".
	TypedKeys bool
	// Nodes, unless nil, has the nodes that explained hits name.
	Nodes interface{ NodeOf(Origin) string }
}
