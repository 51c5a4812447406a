package controlplane

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
)

func listenOnHost() (*os.File, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

// exposeAPIServer relays a port of the host to the same port in this namespace, and returns its number.
// One address, and so one kubeconfig, then works on both sides.
func (p *Plane) exposeAPIServer() (int, error) {
	addr, err := p.expose(apiListenerFD, "")
	if err != nil {
		return 0, fmt.Errorf("cannot expose the API server: %w", err)
	}
	return addr.Port, nil
}

// Expose returns an address on the host's loopback that leads to one inside, such as a Service's.
func (p *Plane) Expose(inside string) (string, error) {
	addr, err := p.expose(appListenerFD, inside)
	if err != nil {
		return "", fmt.Errorf("cannot expose %s: %w", inside, err)
	}
	return addr.String(), nil
}

// expose relays an inherited listener to an address, or to its own address in this namespace.
func (p *Plane) expose(fd uintptr, inside string) (*net.TCPAddr, error) {
	file := os.NewFile(fd, "host listener")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, fmt.Errorf("a process can do so only once: %w", err)
	}
	p.onStop(func() { _ = listener.Close() })
	go func() {
		for {
			outside, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(outside, cmp.Or(inside, listener.Addr().String()))
		}
	}()
	return listener.Addr().(*net.TCPAddr), nil
}

func relay(outside net.Conn, addr string) {
	defer outside.Close()
	inside, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	go func() {
		defer inside.Close()
		_, _ = io.Copy(inside, outside)
	}()
	_, _ = io.Copy(outside, inside)
}
