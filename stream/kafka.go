package stream

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Check says what is wrong with the settings, without reaching a broker.
func (k *Kafka) Check() error {
	_, err := k.clientOptions()
	return err
}

// clientOptions returns what all clients of a run have in common.
func (k *Kafka) clientOptions() ([]kgo.Opt, error) {
	switch {
	case len(k.Brokers) == 0 || k.Topic == "":
		return nil, errors.New("a stream needs brokers and a topic")
	case k.DeadLetterTopic == k.Topic:
		return nil, errors.New("the dead-letter topic cannot be the one that is read")
	case k.From != nil && k.FromLatest:
		return nil, errors.New("a stream starts from a position or from the latest record, not both")
	case k.From != nil && cmp.Or(k.From.Topic, k.Topic) != k.Topic:
		return nil, fmt.Errorf("the offsets to start from are of the topic %s, not %s", k.From.Topic, k.Topic)
	}
	opts := []kgo.Opt{kgo.SeedBrokers(k.Brokers...), kgo.ClientID("shardsmith"), kgo.DisableClientMetrics()}
	config, tlsErr := k.tlsConfig()
	if config != nil {
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	mechanism, saslErr := k.mechanism()
	if mechanism != nil {
		opts = append(opts, kgo.SASL(mechanism))
	}
	return opts, cmp.Or(k.From.Check(), tlsErr, saslErr)
}

func (k *Kafka) tlsConfig() (*tls.Config, error) {
	if !k.TLS && k.CAFile+k.CertFile+k.KeyFile == "" {
		return nil, nil
	}
	config := new(tls.Config)
	if k.CAFile != "" {
		pem, err := os.ReadFile(k.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the CA file for Kafka: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", k.CAFile)
		}
	}
	if k.CertFile+k.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(k.CertFile, cmp.Or(k.KeyFile, k.CertFile))
		if err != nil {
			return nil, fmt.Errorf("the client certificate for Kafka: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (k *Kafka) mechanism() (sasl.Mechanism, error) {
	if k.SASL+k.Username+k.Password == "" {
		return nil, nil
	}
	if k.SASL == "" || k.Username == "" || k.Password == "" {
		return nil, errors.New("SASL needs a mechanism, a user and a password")
	}
	switch salted := (scram.Auth{User: k.Username, Pass: k.Password}); strings.ToLower(k.SASL) {
	case "plain":
		return plain.Auth{User: k.Username, Pass: k.Password}.AsMechanism(), nil
	case "scram-sha-256":
		return salted.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return salted.AsSha512Mechanism(), nil
	}
	return nil, fmt.Errorf("the SASL mechanism %q is not supported: use plain, scram-sha-256 or scram-sha-512", k.SASL)
}
