void Tcl_FindExecutable(const char *name);
void *Tcl_CreateInterp(void);
int Tcl_EvalFile(void *interpreter, const char *path);

int main(int argc, char **argv) {
  Tcl_FindExecutable(argv[0]);
  return argc != 2 || Tcl_EvalFile(Tcl_CreateInterp(), argv[1]);
}
