<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>zsetd</groupId>
  <artifactId>jedis-apps</artifactId>
  <version>0</version>

  <properties>
    <jedis.version>8.0.2</jedis.version>
    <excluded.test>none</excluded.test>
    <excluded.raw.test>none</excluded.raw.test>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
      <version>${jedis.version}</version>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.11.4</version>
      <scope>test</scope>
    </dependency>
    <!-- Without a binding, SLF4J prints a warning on every run. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- Jedis releases are not binary compatible, so each gets its own classes. -->
    <directory>target/${jedis.version}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <compilerArgs>
            <!-- Jedis 8 deprecates JedisPool and zrevrange; 2.9 has nothing in their place. -->
            <arg>-Xlint:all,-deprecation</arg>
            <arg>-Werror</arg>
          </compilerArgs>
          <testExcludes>
            <testExclude>${excluded.test}</testExclude>
            <testExclude>${excluded.raw.test}</testExclude>
          </testExcludes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.2</version>
        <configuration>
          <failIfNoTests>true</failIfNoTests>
          <!-- The run is too short to repay the optimising compiler. -->
          <argLine>-XX:TieredStopAtLevel=1</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Builds PoolLoad and lists its libraries, for benches/versus. -->
    <profile>
      <id>load</id>
      <build>
        <directory>target/load</directory>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.8.1</version>
            <executions>
              <execution>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <outputFile>target/load/classpath</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- These releases have neither RedisClient nor RESP3, and 2.9 has no public sendCommand. -->
    <profile>
      <id>jedis-2</id>
      <activation>
        <property>
          <name>jedis.version</name>
          <value>2.9.3</value>
        </property>
      </activation>
      <properties>
        <excluded.test>**/RedisClient*.java</excluded.test>
        <excluded.raw.test>**/SendCommandTest.java</excluded.raw.test>
      </properties>
    </profile>
    <profile>
      <id>jedis-3</id>
      <activation>
        <property>
          <name>jedis.version</name>
          <value>3.10.0</value>
        </property>
      </activation>
      <properties>
        <excluded.test>**/RedisClient*.java</excluded.test>
      </properties>
    </profile>
  </profiles>
</project>
