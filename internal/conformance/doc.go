// Package conformance answers: can a real server tell a restored index from one that it built?
//
// It holds only tests, under the build tag "servers". Each builds a snapshot, has a server restore
// it, and has the same server index the same documents. The two indices must hold the same, as
// Lucene reads them, must answer searches alike, and must stay alike through writes and a merge.
//
// Others send the same writes to a live index and to the server, which must give the same results.
//
// TEST_FULL=1 selects whole corpora and more seeds. TEST_SEED=N starts the seeds at N.
package conformance
