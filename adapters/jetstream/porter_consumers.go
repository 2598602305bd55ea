package jetstream

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

func (p *porter) answerOfConsumer(verb, name string, request []byte) (any, error) {
	subject := consumerAPI + verb + "." + LedgerStream + "." + p.prefix() + name
	switch verb {
	case "CREATE":
		return p.create(name, request)
	case "INFO", "RESET":
		var answer server.JSApiConsumerResetResponse // the info, and for a reset one field more
		err := p.ask(subject, request, &answer)
		p.unprefix(answer.ConsumerInfo)
		return answer, err
	case "DELETE", "PAUSE", "UNPIN":
		var whole json.RawMessage
		return &whole, p.ask(subject, request, &whole)
	case "LIST", "NAMES":
		own, err := p.consumers()
		var names []string
		for _, c := range own {
			names = append(names, c.Name)
		}
		page := server.ApiPaged{Total: len(own), Limit: len(own)}
		if verb == "NAMES" {
			return server.JSApiConsumerNamesResponse{ApiPaged: page, Consumers: names}, err
		}
		return server.JSApiConsumerListResponse{ApiPaged: page, Consumers: own}, err
	}
	return nil, errors.New("no key may make this request")
}

// consumers lists those that the key can name.
func (p *porter) consumers() (own []*server.ConsumerInfo, err error) {
	for offset := 0; ; {
		var page server.JSApiConsumerListResponse
		if err := p.ask(consumerAPI+"LIST."+LedgerStream, fmt.Appendf(nil, `{"offset":%d}`, offset), &page); err != nil {
			return nil, err
		}
		for _, c := range page.Consumers {
			if strings.HasPrefix(c.Name, p.prefix()) {
				p.unprefix(c)
				own = append(own, c)
			}
		}
		if offset += len(page.Consumers); offset >= page.Total || len(page.Consumers) == 0 {
			return own, nil
		}
	}
}

func (p *porter) unprefix(c *server.ConsumerInfo) {
	if c != nil && c.Config != nil {
		for _, name := range []*string{&c.Name, &c.Config.Name, &c.Config.Durable} {
			*name = strings.TrimPrefix(*name, p.prefix())
		}
		c.Config.DeliverSubject = strings.TrimPrefix(c.Config.DeliverSubject, toOperators)
	}
}

func (p *porter) create(name string, request []byte) (any, error) {
	var r server.CreateConsumerRequest
	if err := json.Unmarshal(request, &r); err != nil {
		return nil, server.NewJSInvalidJSONError(err)
	}
	cfg := &r.Config
	name = cmp.Or(name, cfg.Name, cfg.Durable, rand.Text())
	switch {
	case len(p.prefix()+name) > server.JSMaxNameLen:
		return nil, server.NewJSConsumerNameTooLongError(server.JSMaxNameLen - len(p.prefix()))
	case strings.ContainsAny(name, ".*> \t\r\n\f"): // it becomes part of a subject
		return nil, server.NewJSConsumerBadDurableNameError()
	case cfg.Durable != "" && cfg.Durable != name:
		return nil, server.NewJSConsumerDurableNameNotMatchSubjectError()
	case cfg.Direct || cfg.Sourcing:
		return nil, errors.New("the ledger cannot be mirrored or sourced")
	}
	var err error
	if cfg.DeliverSubject, err = p.route(cfg.DeliverSubject); err != nil {
		return nil, err
	}
	if err := p.confine(name, cfg); err != nil {
		return nil, err
	}
	if cfg.Name = p.prefix() + name; cfg.Durable != "" {
		cfg.Durable = cfg.Name
	}
	if request, err = json.Marshal(r); err != nil {
		return nil, err
	}
	var answer server.JSApiConsumerCreateResponse
	err = p.ask(consumerAPI+"CREATE."+LedgerStream+"."+cfg.Name, request, &answer)
	p.unprefix(answer.ConsumerInfo)
	return answer, err
}

// confine holds a consumer to its workspace's committed records.
func (p *porter) confine(name string, cfg *server.ConsumerConfig) error {
	if p.caller.Operator() {
		return nil
	}
	ours := subjectsOf(p.caller, committedSubjects)
	if cfg.FilterSubject == "" && len(cfg.FilterSubjects) == 0 {
		cfg.FilterSubject = ours
	}
	for i, filter := range append([]string{cfg.FilterSubject}, cfg.FilterSubjects...) {
		if (i > 0 || filter != "") && !strings.HasPrefix(filter, strings.TrimSuffix(ours, "*")) {
			return fmt.Errorf("this key consumes only %s", ours)
		}
	}
	own, err := p.consumers()
	if len(own) >= maxConsumers && !slices.ContainsFunc(own, func(c *server.ConsumerInfo) bool { return c.Name == name }) {
		return fmt.Errorf("a key may have %d consumers", maxConsumers)
	}
	return err
}
