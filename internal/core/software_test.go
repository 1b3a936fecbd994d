package core

import (
	"errors"
	"testing"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
)

// software is a back end that counts how often it is asked for its one device.
type software struct {
	host.Driver
	asked int
}

func (s *software) Devices() ([]driver.Info, error) {
	s.asked++
	infos, err := s.Driver.Devices()
	infos[0].Software = true
	return infos, err
}

func TestSoftwareIsOpenedOnlyByName(t *testing.T) {
	for _, c := range []struct {
		name, want string
		noGPU      bool
		asked      int
	}{
		{name: "", want: "go", asked: 1},
		{name: "", want: "go", noGPU: true},
		{name: "go", want: "go"},
		{name: "gpu", asked: 1},
		{name: "soft", want: "soft:0", noGPU: true, asked: 1},
		{name: "soft:0", want: "soft:0", asked: 1},
	} {
		s := new(software)
		d, err := Open(Config{Name: c.name, Backends: []driver.Backend{
			{Name: "soft", Driver: s, NoGPU: func() bool { return c.noGPU }}, {Name: "go", Driver: host.Driver{}}}})
		var got string
		if err == nil {
			got, err = d.ID, d.Close()
		}
		if got != c.want || s.asked != c.asked || err != nil && !errors.Is(err, driver.ErrNoDevice) {
			t.Errorf("%+v: opened %q (%v) and loaded the back end %d times", c, got, err, s.asked)
		}
	}
}
