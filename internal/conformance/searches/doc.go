// Package searches answers: do our searches give the responses that a real OpenSearch 3 gives?
//
// It has only tests, with the build tag "servers". Each calls compare with a generator of request bodies,
// and each file registers its generators for the others to draw on. docs/testing.md has the rules of
// comparison and the environment variables.
package searches
