package sim

import "math"

// blockLength is the most arrivals that a node takes at once. They and their draws fit the first level of the cache.
const blockLength = 128

// feeds reports whether the main stream is all that happens, and nothing that its station does can change that.
// The event loop then has nothing to order, and the station can take its arrivals a block at a time.
func (e *engine) feeds() bool {
	l := e.main
	return e.Lone && l != nil && l.open && !l.screened && l.period == 0 && math.IsInf(e.earliest, 1) &&
		(l.site.lazy || l.site.timed == nil)
}

// feed passes blocks of the main stream to its station, until so many customers have entered or the fuel is spent.
func (e *engine) feed(entries int64) {
	s, closing := e.main.site, min(e.closing, math.MaxFloat64)
	for e.fuel > 0 && e.entered < entries && e.due <= closing {
		block := e.drawTimes(e.block[:min(blockLength, entries-e.entered)], closing)
		if e.entrances != nil {
			e.drawClasses(block)
		}
		e.drawServices(block)
		e.now, e.entered, e.fuel = block[len(block)-1].time, e.entered+int64(len(block)), e.fuel-len(block)
		s.node.admit(block)
	}
}

// drawTimes starts a block with the next arrivals up to a time, and returns those, of which there is at least one.
func (e *engine) drawTimes(block []arrival, closing float64) []arrival {
	e.gap.ready()
	gaps, scale, due, class := e.gap.values[e.gap.used:], e.gap.scale, e.due, e.main.class
	gaps = gaps[:min(len(gaps), len(block))]
	block = block[:len(gaps)]
	for i, gap := range gaps {
		if due > closing {
			block = block[:i]
			break
		}
		block[i].time, block[i].class = due, class
		due += float64(gap * scale)
	}
	e.due, e.gap.used = due, e.gap.used+len(block)
	return block
}

func (e *engine) drawClasses(block []arrival) {
	for len(block) > 0 {
		words := e.random.Take(len(block))
		part, entrances := block[:len(words)], *e.entrances
		for i, word := range words {
			part[i].class = entrances.pick(word).class
		}
		block = block[len(words):]
	}
}

// drawServices completes a block. Its inner loop makes no call, and so keeps to the registers.
func (e *engine) drawServices(block []arrival) {
	lanes, id := e.lanes, e.entered
	for i := 0; i < len(block); {
		lanes[block[i].class].service.ready()
		for ; i < len(block); i++ {
			a := &block[i]
			service := lanes[a.class].service
			if service.spent() {
				break
			}
			a.service = service.take()
			a.customer = customer{id: id + int64(i), marks: marks{origin: uint16(a.class)}}
		}
	}
}
