"""`make demo`: all of Patchbay, on throwaway repositories, with a scripted model in place of a real one."""
