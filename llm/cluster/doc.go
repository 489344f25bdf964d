// Package cluster spreads model calls over many machines, through River on PostgreSQL.
//
// [Open] returns an llm.Client that queues what its own cache lacks, and [Work]
// answers what is queued. The database holds one reply for each request, so a call
// that two users make is paid for once, and one pace for each model. It holds no
// key, and holds a prompt only until its call ends.
package cluster
