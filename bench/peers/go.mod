module github.com/shardsmith/shardsmith/bench/peers

go 1.26.0

replace github.com/shardsmith/shardsmith => ../..

require (
	github.com/alecthomas/kong v1.17.0
	github.com/edsrzf/mmap-go v1.2.0
	github.com/klauspost/compress v1.21.0
	github.com/shardsmith/shardsmith v0.0.0
	golang.org/x/sync v0.25.0
)

require github.com/segmentio/asm v1.2.1 // indirect

require (
	github.com/blevesearch/snowballstem v0.9.0 // indirect
	github.com/pierrec/lz4/v4 v4.2.0 // indirect
	github.com/twmb/franz-go v1.22.5
	github.com/twmb/franz-go/pkg/kmsg v1.15.3
	github.com/zeebo/xxh3 v1.2.1 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
