//go:build !linux && !darwin && !freebsd && !windows

package shards

import "errors"

func measure(string) (Space, error) { return Space{}, errors.ErrUnsupported }
