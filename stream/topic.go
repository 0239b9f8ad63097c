package stream

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The times that stand for a partition's bounds, and the isolation levels.
const (
	latest          = -1
	earliest        = -2
	readUncommitted = 0
	readCommitted   = 1
)

// topic asks the brokers about one topic.
type topic struct {
	client *kgo.Client
	name   string
}

func (t topic) describe(ctx context.Context) (*kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	reply, err := request.RequestWith(ctx, t.client)
	if err == nil && len(reply.Topics) != 1 {
		err = kerr.UnknownTopicOrPartition
	}
	if err == nil {
		err = kerr.ErrorForCode(reply.Topics[0].ErrorCode)
	}
	if err != nil {
		return nil, fmt.Errorf("ask Kafka for the topic %s: %w", t.name, err)
	}
	return &reply.Topics[0], nil
}

// incarnation returns a topic's id as Kafka's own tools print it.
func incarnation(t *kmsg.MetadataResponseTopic) string {
	return base64.RawURLEncoding.EncodeToString(t.TopicID[:])
}

// offsets returns each partition's first offset at or after a time in milliseconds, or -1 if there is none.
func (t topic) offsets(ctx context.Context, partitions []int32, millis int64) (map[int32]int64, error) {
	return t.list(ctx, partitions, millis, readCommitted)
}

func (t topic) list(ctx context.Context, partitions []int32, millis int64, isolation int8) (map[int32]int64, error) {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = isolation, []kmsg.ListOffsetsRequestTopic{{Topic: t.name}}
	for _, partition := range partitions {
		asked := kmsg.NewListOffsetsRequestTopicPartition()
		asked.Partition, asked.Timestamp = partition, millis
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, asked)
	}
	reply, err := request.RequestWith(ctx, t.client)
	offsets := map[int32]int64{}
	for i := 0; err == nil && i < len(reply.Topics); i++ {
		for _, p := range reply.Topics[i].Partitions {
			if offsets[p.Partition] = p.Offset; err == nil {
				err = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	if err == nil && len(offsets) != len(partitions) {
		err = kerr.UnknownTopicOrPartition
	}
	if err != nil {
		return nil, fmt.Errorf("ask Kafka for the offsets of %s: %w", t.name, err)
	}
	return offsets, nil
}

func (t topic) bounds(ctx context.Context, partitions []int32) (starts, ends map[int32]int64, err error) {
	if starts, err = t.offsets(ctx, partitions, earliest); err == nil {
		ends, err = t.offsets(ctx, partitions, latest)
	}
	return starts, ends, err
}

// deleteRetention returns for how many milliseconds the topic keeps a null value, if it is compacted.
func (t topic) deleteRetention(ctx context.Context) (millis int64, compacted bool, err error) {
	const policy, retention = "cleanup.policy", "delete.retention.ms"
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name, ConfigNames: []string{policy, retention}},
	}
	reply, err := request.RequestWith(ctx, t.client)
	for i := 0; err == nil && i < len(reply.Resources); i++ {
		err = kerr.ErrorForCode(reply.Resources[i].ErrorCode)
		for _, config := range reply.Resources[i].Configs {
			switch {
			case config.Value == nil:
			case config.Name == policy:
				compacted = strings.Contains(*config.Value, "compact")
			case config.Name == retention:
				millis, _ = strconv.ParseInt(*config.Value, 10, 64)
			}
		}
	}
	if err != nil {
		return 0, false, fmt.Errorf("ask Kafka for the config of %s: %w", t.name, err)
	}
	return millis, compacted, nil
}
