package main

import "github.com/draftgate/draftgate/scenarios/rig"

func init() {
	register("memory", "10,000 open generations of 100 deltas, with an SSE viewer each", memory)
}

// memory reads the RSS while all are open. It forces no collection, so the figure
// has the garbage that an operator would see too.
func memory(b *bench) error {
	nc, err := b.serve("")
	if err != nil {
		return err
	}
	idle, err := residentBytes(b.server.PID())
	if err != nil {
		return err
	}
	const deltas = 100
	all := generations(b.scaled(10_000), deltas)
	err = each(len(all), func(i int) (err error) {
		g := all[i]
		if _, err := b.server.Call("POST", g.path()+"/events", rig.Lines(g.events[:1+deltas]...)); err != nil {
			return err
		}
		if g.viewer, err = b.server.Watch(g.id); err == nil {
			_, err = g.viewer.Wait(func(seen rig.Seen) bool { return seen.Cursor > 0 })
		}
		return err
	})
	if err != nil {
		return err
	}
	full, err := residentBytes(b.server.PID())
	if err != nil {
		return err
	}
	b.report(float64(full)/(1<<20), "MiB in all")
	b.report(float64(idle)/(1<<20), "MiB idle")
	b.report(float64(full-idle)/(1<<10)/float64(len(all)), perGeneration)

	return each(len(all), func(i int) error {
		if err := nc.Produce(all[i].id, all[i].events[1+deltas]); err != nil {
			return err
		}
		return all[i].viewed()
	})
}
