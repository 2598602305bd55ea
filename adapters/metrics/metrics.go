// Package metrics serves counts to Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/draftgate/draftgate/domain/engine"
)

// Handler serves the engine's counts, and those of the process.
func Handler(e *engine.Engine) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "draftgate_open_generations", Help: "Generations that are not decided yet.",
		}, func() float64 { return float64(e.Stats().Open) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "draftgate_duplicate_events_total", Help: "Events dropped as repeats.",
		}, func() float64 { return float64(e.Stats().Duplicates) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "draftgate_late_events_total", Help: "Events dropped because their generation takes no more.",
		}, func() float64 { return float64(e.Stats().Late) }),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
