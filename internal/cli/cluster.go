package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/login"
)

// accessFlags are the flags of every command that talks to a cluster.
type accessFlags struct {
	Username     string `placeholder:"NAME" help:"The user for basic authentication, unless the URL has one."`
	Password     string `xor:"password" placeholder:"SECRET" help:"Its password; prefer the variable or the file."`
	PasswordFile string `xor:"password" placeholder:"FILE" help:"A file that holds the password."`
	APIKey       string `xor:"key" placeholder:"SECRET" help:"An API key, encoded or as ID:KEY; prefer the variable or the file."`
	APIKeyFile   string `xor:"key" placeholder:"FILE" help:"A file that holds the API key."`
	CAFile       string `placeholder:"FILE" help:"PEM certificates to trust instead of the system's."`
	AWSSigV4     string `name:"aws-sigv4" env:"SHARDSMITH_AWS_SIGV4" placeholder:"es|aoss" help:"Sign requests for a cluster that AWS manages: es for a domain, aoss for a serverless collection."`
	AWSRegion    string `placeholder:"REGION" help:"The region to sign for (default: that in the cluster's name, or else AWS_REGION)."`
}

// connect returns a client of the cluster at url, and the options that made it.
func (a *accessFlags) connect(url string) (client *cluster.Client, opts cluster.Options, err error) {
	opts = cluster.Options{URL: url, Username: a.Username, CAFile: a.CAFile, SigV4: a.AWSSigV4, Region: a.AWSRegion}
	if opts.Password, err = secret(a.Password, a.PasswordFile); err == nil {
		opts.APIKey, err = secret(a.APIKey, a.APIKeyFile)
	}
	if err == nil {
		client, err = cluster.New(opts)
	}
	if errors.Is(err, login.ErrNoUser) {
		return nil, opts, usagef("%w: give --username", err)
	} else if err != nil {
		return nil, opts, usageError{err}
	}
	if last, _ := client.Named(""); strings.HasPrefix(last, "_") && last != "_all" {
		return nil, opts, usagef("the URL ends in %q, which is an API: end it in the cluster's address, or in an index", last)
	}
	return client, opts, nil
}

// namedIndex returns the index that a flag or the cluster's URL names.
func namedIndex(client *cluster.Client, flag string) (string, error) {
	index, err := client.Named(flag)
	if err != nil {
		return "", usageError{err}
	}
	return index, nil
}

func secret(value, file string) (string, error) {
	if file == "" {
		return value, nil
	}
	content, err := os.ReadFile(file)
	return strings.TrimRight(string(content), "\r\n"), err
}
