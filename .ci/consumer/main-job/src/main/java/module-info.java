module org.example.job {
  requires io.phaseloop.reactor;
  requires io.phaseloop.rxjava;
}
