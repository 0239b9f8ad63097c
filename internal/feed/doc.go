// Package feed answers: how do a stream and a promotion agree on what each index holds?
//
// They never talk to each other, and a promotion never talks to Kafka. They share documents in a hidden
// index of the cluster, read by realtime gets and changed only by compare-and-set:
//
//   - A [Feed] for each alias names its topic, its version scheme and its targets, the concrete indices
//     that are kept fresh. Each target has its own routing, and a position to start from.
//   - A [Cursor] for each track and partition says how far the writes have come. A track is one reading
//     of the topic. Each target has its own, so one that is behind or broken holds up no other; only
//     the indices that records name for themselves share one, until a promotion replaces them.
//
// # Nothing is lost
//
// A target starts at a position from before its input was cut. Its cursor's Next passes a record only
// once the cluster has acknowledged it, or a dead letter is durable. A reader always starts at Next, and
// fails if retention has passed it, or if compaction may have removed a delete since the cursor's Since.
// Versions make the last record of an id win over the built document.
// An old index stays a target until it is dropped, so a rollback is a swap like any other.
//
// # No delete is undone
//
// A server forgets a delete after gc_deletes, so versions alone do not make a replay safe. A member
// therefore raises the cursor's Reach before it sends records. Its successor reads all from Next to Reach
// at once, and leaves out each write that a delete among them cancels. Writes to one id are sent in order.
// Raising Reach also fences: a member that has lost its partition fails to, and sends nothing more. If
// it had writes under way, they may have landed late, so it lowers Next to where it stood, and the owner
// replays what came after them.
//
// # No reader sees an update undone
//
// [Store.Swap] waits until the new target has caught up, and then puts a [Hold] in the feed. A member that
// sees it stops raising the live target's Reach, and says so in the cursor; one that claims a partition
// reads the feed before it sends. So the live index holds nothing from Reach on. Once the new target's
// Next is at that Reach in every partition, it is refreshed, the alias moves, and the hold is lifted. The
// new target is written all the while. If the promotion dies, the members lift the hold after [HoldLimit].
// No step compares the clocks of two machines.
//
// # No index comes back
//
// A stream writes through a target's inlet, a hidden alias of that one index, whose name no index can have.
// Once the index is deleted, or its name has passed to another, the writes fail instead of creating it or
// reaching the other. Whoever copies or moves an index's aliases must leave out its inlet: see [IsInlet].
//
// # A promotion's calls
//
// [Store.Read] and [Feed.Admits] before it restores; [Store.Add] after; [Store.Await] if it will not swap;
// [Store.Swap] around every move of the alias; [Store.Drop] before it deletes an index. Each can be
// repeated, and each is right also for an alias that no stream feeds.
package feed
