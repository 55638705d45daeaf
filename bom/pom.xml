<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.phaseloop</groupId>
    <artifactId>phaseloop-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>phaseloop-bom</artifactId>
  <packaging>pom</packaging>
  <description>One version for all of phaseloop's artifacts</description>

  <properties>
    <maven.install.skip>false</maven.install.skip>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.phaseloop</groupId>
        <artifactId>phaseloop</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.phaseloop</groupId>
        <artifactId>phaseloop-reactor</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.phaseloop</groupId>
        <artifactId>phaseloop-rxjava</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <configuration>
          <updatePomFile>true</updatePomFile>
          <!-- The entries above, without what the parent adds. -->
          <pomElements>
            <dependencyManagement>interpolate</dependencyManagement>
            <dependencies>remove</dependencies>
          </pomElements>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
