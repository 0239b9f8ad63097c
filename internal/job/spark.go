package job

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot"
)

// Spark runs stages with `spark-submit`, whose driver runs on this machine.
type Spark struct {
	// Master is the cluster's URL. The default is that of Spark's configuration.
	Master string
	// Settings are NAME=VALUE, and override ours. So is Env, which is added to the environment of the tasks.
	Settings, Env []string
}

//go:embed spark.py
var sparkScript string

func (sp Spark) run(ctx context.Context, s *Submitter, stage Stage) error {
	const scriptFile = "stage.py"
	if err := s.write(scriptFile, strings.NewReader(sparkScript)); err != nil {
		return err
	}
	described, err := json.Marshal(struct {
		Stage
		KeyDigits int      `json:"key_digits"`
		Env       []string `json:"env,omitempty"`
	}{stage, snapshot.KeyDigits, sp.Env})
	if err == nil {
		err = s.write("stage.json", strings.NewReader(string(described)))
	}
	if err != nil {
		return err
	}
	args := []string{"--deploy-mode", "client", "--name", "shardsmith " + stage.Map, "--conf", fmt.Sprint("spark.task.cpus=", stage.Workers)}
	if sp.Master != "" {
		args = append(args, "--master", sp.Master)
	}
	for _, setting := range sp.Settings {
		args = append(args, "--conf", setting)
	}
	return s.call(ctx, nil, s.log, "spark-submit", append(args, fileURL(s.path(scriptFile)))...)
}
