<configuration>
  <!-- Standard output carries the port. -->
  <appender name="errors" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level [%thread] %logger: %message%n%exception{3}</pattern>
    </encoder>
  </appender>
  <logger name="org.hibernate.validator" level="ERROR"/>
  <!-- wrk hangs up in mid-request at the end of each run. It checks every reply before that. -->
  <logger name="reactor.core.publisher.Operators" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="errors"/>
  </root>
</configuration>
