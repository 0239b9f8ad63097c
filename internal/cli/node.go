package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// node is a JSON value whose members keep their order.
type node struct {
	key      string // empty for an element of an array
	text     string // of what is neither an object nor an array
	children []node
	isList   bool // an array or an object
}

// parseNode reads as much of text as is valid JSON.
func parseNode(text []byte) node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	n, _ := readNode(decoder)
	return n
}

func readNode(decoder *json.Decoder) (n node, err error) {
	token, err := decoder.Token()
	if _, n.isList = token.(json.Delim); token == nil {
		return node{text: "null"}, err
	} else if !n.isList {
		return node{text: fmt.Sprint(token)}, nil
	}
	for err == nil && decoder.More() {
		var key, child node
		if token == json.Delim('{') {
			key, _ = readNode(decoder)
		}
		child, err = readNode(decoder)
		child.key = key.text
		n.children = append(n.children, child)
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return n, err
}

// take removes the members with these keys, and returns the first that there is, or nil.
func (n *node) take(keys ...string) (found *node) {
	for _, key := range keys {
		if i := slices.IndexFunc(n.children, func(child node) bool { return child.key == key }); i >= 0 {
			if found == nil {
				found = new(n.children[i])
			}
			n.children = slices.Concat(n.children[:i], n.children[i+1:])
		}
	}
	return found
}

// field is the values at one dotted path.
type field struct {
	path   string
	values []string
}

// fields returns the values below n by path, in order of first appearance.
func (n *node) fields() (fields []field) {
	places := map[string]int{}
	var walk func(n *node, path string)
	walk = func(n *node, path string) {
		if !n.isList {
			if _, seen := places[path]; !seen {
				places[path], fields = len(fields), append(fields, field{path: path})
			}
			fields[places[path]].values = append(fields[places[path]].values, n.text)
		}
		for i := range n.children {
			if child := &n.children[i]; path == "" || child.key == "" {
				walk(child, path+child.key)
			} else {
				walk(child, path+"."+child.key)
			}
		}
	}
	walk(n, "")
	return fields
}
