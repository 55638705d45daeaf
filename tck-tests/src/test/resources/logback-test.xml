<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level [%thread] %logger: %msg%n</pattern>
    </encoder>
  </appender>

  <!-- The scheduler tests throw from tasks on purpose, and read this log themselves. -->
  <logger name="reactor.core.scheduler.Schedulers" additivity="false"/>

  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
