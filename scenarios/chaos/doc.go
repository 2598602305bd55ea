// Package chaos runs draftgate as real processes, has clients work against it while
// faults strike, records what each client did and was told, and has a separate
// checker hold that history to the promises. It needs Linux.
//
//	go test ./scenarios/chaos -v -timeout 1h -run TestChaos -for 20m -seed 7
//
// The seed fixes what the clients send and which faults strike. Their timing is real,
// so a failing run keeps its history in a file.
package chaos
