package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const partitions = 4

// streamCase has stream read a corpus from a topic, and load read it from a file, into the same node.
func (s *pipelineSuite) streamCase() (err error) {
	tool, dir := filepath.Join(s.root, "tools", "kafka"), filepath.Join(s.work, "kafka")
	defer func() {
		_, stopErr := output(exec.Command(tool, "stop", dir)) // even after an interrupt
		err = errors.Join(err, stopErr)
	}()
	if _, err := output(exec.CommandContext(s.ctx, tool, "start", strconv.Itoa(s.Port), dir)); err != nil {
		return err
	}
	broker := fmt.Sprint("127.0.0.1:", s.Port)
	return s.withNode(func(n *node, c *corpus) error {
		want, err := digestOf(c.text)
		if err = errors.Join(err, produce(s.ctx, broker, c)); err != nil {
			return err
		}
		args := []string{"stream", "--kafka", broker, "--topic", c.name, "--to", n.indexURL()}
		streaming := s.filling(n, c, want, func() (time.Duration, error) {
			took, err := s.timeOurs("result", append(args, "--until-end")...)
			if err == nil { // the next run finds a new index, and starts afresh
				_, err = s.timeOurs("result", append(args, "--forget")...)
			}
			return took, err
		})
		if _, err := streaming(); err != nil { // the broker warms up
			return err
		}
		return s.compare("stream/"+c.name, "load", streaming, s.filling(n, c, want, s.loading(n, c.path)))
	})
}

// produce fills a new topic, named after the corpus, with its records under their ids. They are
// compressed with Snappy, as is the client's default.
func produce(ctx context.Context, broker string, c *corpus) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(c.name), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer client.Close()
	create := kmsg.NewPtrCreateTopicsRequest()
	create.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: c.name, NumPartitions: partitions, ReplicationFactor: 1}}
	reply, err := create.RequestWith(ctx, client)
	if err == nil {
		err = kerr.ErrorForCode(reply.Topics[0].ErrorCode)
	}
	if err != nil {
		return err
	}
	var records []*kgo.Record
	for line := range c.lines {
		id, _, _, err := cutID(line)
		if err != nil {
			return err
		}
		records = append(records, kgo.KeySliceRecord(id, line))
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}
